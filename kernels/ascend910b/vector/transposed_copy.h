// Copies a matrix that lies by columns to one that lies by rows. Each core takes a range of its
// blocks, and one gather turns each in UB.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/staged.h"
#include "kernels/ascend910b/vector/workspace.h"

namespace nps::vec {

// Strides are in elements, and below 2^27.
struct CopyTransposed {
    static constexpr const char* name = "copy";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t rows, int64_t columns,
                                 int32_t width, Out<uint8_t> out, int64_t row_stride,
                                 In<uint8_t> source, int64_t column_stride) {
        // Lines start on blocks in UB, unless whole rows leave in one run.
        constexpr int32_t kUnit = 32;
        const int32_t tile = tile_for(kTile, width);
        const auto across = static_cast<int32_t>(smaller<int64_t>(columns, tile / kUnit));
        const bool is_one_run = across == row_stride;
        const int32_t pitch = is_one_run ? across : round_up(across, kUnit);
        const int32_t down = tile / pitch / kUnit * kUnit;
        const int64_t per_row = (columns + across - 1) / across;
        const int64_t blocks = (rows + down - 1) / down * per_row;

        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        Staged<uint8_t> inputs(ub, tile * width);
        Sender sender(ub, space, width);
        const Ints origins = ub.take<int32_t>(tile);
        find_origins(origins, space, pitch, down);
        for (int64_t block = blocks * core / cores; block < blocks * (core + 1) / cores; ++block) {
            const Segment own_rows = span_of(block / per_row, down, rows);
            const Segment own_columns = span_of(block % per_row, across, columns);
            const int32_t height = length_of(own_rows), length = length_of(own_columns);
            const Bytes input = inputs.next();
            const AscendC::DataCopyExtParams lines(
                static_cast<uint16_t>(length), static_cast<uint32_t>(height * width),
                static_cast<uint32_t>((column_stride - height) * width),
                static_cast<uint32_t>((down - height) * width / 32), 0);
            const int64_t from = own_columns.begin * column_stride + own_rows.begin;
            AscendC::DataCopyPad(input, global<uint8_t>(source + from * width), lines,
                                 AscendC::DataCopyPadExtParams<uint8_t>());
            hand_over<Event::MTE2_V, Event::V_MTE2>();
            space.move(sender.tile(), input, origins, height * pitch, width, tile);
            const Out<uint8_t> to = out + (own_rows.begin * row_stride + own_columns.begin) * width;
            if (is_one_run) {
                sender.send(to, height * pitch * width);
            } else {
                copy_lines_out<uint8_t>(to, row_stride * width, sender.release(), pitch * width,
                                        height, length * width);
            }
        }
        return Fault::none;
    }

    // Element i of a turned block is in row i / pitch of column i % pitch. Floats divide exactly
    // enough, since i + 1/2 is far from any multiple of the pitch.
    NPS_DEVICE static void find_origins(const Ints& origins, const Workspace& space, int32_t pitch,
                                        int32_t down) {
        const planar::Chains on{pitch * down};
        const Ints row = space.spare(0);
        on(row, space.places)
            .plus(2)
            .to_float()
            .float_times(0.25f / static_cast<float>(pitch))
            .floor()
            .left(2);
        on(origins, row).times(-pitch).plus(space.places).times(down).plus(row);
    }
};

}  // namespace nps::vec
