// The sum of the terms under each key, on a chip that cannot scatter. The result is cut into
// panels.
//
// `SumTiles` sorts each tile of terms in UB and adds those with one key if they are many, so
// that a frequent key is no burden. That leaves one run for each panel. `SumPanels` collects a
// panel's runs into tiles again, sorts them, and adds each key's to its sum in UB.
//
// A cell is what one core of the first launch leaves for one panel. The cores of the second take
// equal shares of the cells, panel by panel. One that starts inside a panel writes its sums apart,
// and `AddCarries` adds those in order.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/tables.h"
#include "kernels/ascend910b/vector/planar/sums/terms.h"
#include "kernels/ascend910b/vector/sorter.h"
#include "kernels/common/structure/tile.h"

namespace nps::vec::planar {

inline constexpr int32_t kPanel = 1984;
inline constexpr int32_t kMostPanels = 2047;

// Sorts a tile of terms by their keys, which count from kFirstKey, and adds up stretches of them.
class KeyedTerms {
  public:
    __aicore__ KeyedTerms(UnifiedBuffer& ub, Kind kind, int32_t planes_after_keys = 0)
        : terms(ub, kind, 1 + planes_after_keys),
          keys(terms.before_and_spare()[0]),
          sorter_(ub, round_up((2 + 2 * terms.parts) * terms.tile / 4, kLanes)),
          padded_ends_(ub.take<int32_t>(kLanes + terms.tile)) {}

    // Tiles that are free between sorts. `add_up` uses the first 2 + parts.
    NPS_DEVICE Ints scratch(int32_t which) const { return sorter_.spare(0)[which * terms.tile]; }
    NPS_DEVICE Planes scratch_planes(int32_t first) const {
        return {scratch(first), terms.tile, terms.parts};
    }

    // For the caller to fill after the sort: where each stretch ends, and the next one starts.
    NPS_DEVICE Ints ends() const { return padded_ends_[kLanes]; }

    // Leaves the terms in `terms.values()`. Those of two words must come from other planes.
    NPS_DEVICE void sort(const Planes& from, int32_t size) const {
        if (terms.parts == 1) return sorter_.sort(keys, from[0], terms.values()[0], size);
        sorter_.sort(keys, terms.places, ends(), size);
        gather_planes(terms.values(), from, ends(), size);
    }

    NPS_DEVICE void add_up(const Planes& sums, bool fresh, int32_t count, int32_t size) const {
        const Ints lengths = scratch(0);
        fill(padded_ends_, 0, kLanes);
        gather(lengths, padded_ends_, terms.places, count, 4 * (kLanes - 1));
        minus(lengths, ends(), lengths, count);
        terms.add_by_levels(sums, fresh, {ends(), lengths, count},
                            terms.extremes.greatest_of(lengths, count) / 4, size,
                            {scratch(1), scratch_planes(2)});
    }

    const Terms terms;
    const Ints keys;

  private:
    Sorter sorter_;
    Ints padded_ends_;
};

// Unless `means` is null, each float32 term is replaced by a power of its deviation from its key's
// mean. Power 0 is an int32.
class Centring {
  public:
    __aicore__ Centring(UnifiedBuffer& ub, In<int32_t> means, int32_t power)
        : means_(means),
          power_(power),
          near_(ub.take<int32_t>(means != nullptr && power > 0 ? kPanel + 1 : 0)) {}

    NPS_DEVICE void start_panel(const Terms& terms, int64_t first_key, int32_t width) const {
        if (means_ != nullptr && power_ > 0) terms.read({near_, 0, 1}, means_, first_key, width);
    }

    // After a sort, in which that panel's keys count from `first_key`.
    NPS_DEVICE void apply(const KeyedTerms& keyed, int32_t first_key, int32_t count) const {
        if (means_ == nullptr) return;
        const Ints values = keyed.terms.values()[0];
        if (power_ == 0) return fill(values, 1, count);
        const Chains on{count};
        on(keyed.scratch(0), keyed.keys).plus(-first_key).left(2);
        gather(keyed.scratch(1), near_, keyed.scratch(0), count);
        on(values).float_minus(keyed.scratch(1));
        if (power_ == 2) on(values).float_times(values);
    }

  private:
    In<int32_t> means_;
    int32_t power_;
    Ints near_;
};

// Each tile leaves in `runs` a plane of keys and then its planes of sums, and in its line of
// `table` where each panel's run starts. A core's line of `cells` is the sum of its tiles' lines.
// `means` are for a single panel. With `of_panels` no terms are added, and only the panels that
// have NaN there get cells.
struct SumTiles {
    static constexpr const char* name = "sum_tiles";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, Kind kind, In<int32_t> keys,
                                 In<int32_t> data, In<int32_t> factors, int64_t entries,
                                 int32_t size, int32_t panels, In<int32_t> means, int32_t power,
                                 In<float> of_panels, Out<int32_t> runs, Out<int32_t> table,
                                 Out<int32_t> cells) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const KeyedTerms keyed(ub, kind);
        const Terms& terms = keyed.terms;
        const Mask mask(ub, terms.tile);
        const Chains on_line{panels + 1};
        const Ints totals = ub.take<int32_t>(on_line.count);
        const Ints distinct = ub.take<int32_t>(terms.tile);
        const Centring centring(ub, means, power);
        centring.start_panel(terms, 0, size);
        fill(totals, 0, on_line.count);
        Fault fault = Fault::none;
        const Segment own = tiles_of(core, cores, entries, terms.tile);
        for (int64_t tile = own.begin; tile < own.end; ++tile) {
            const Chains on{size_of_tile(tile, entries, terms.tile)};
            drain();
            terms.load({data, factors, entries}, tile * terms.tile, on.count);
            copy_in<int32_t>(distinct, keys + tile * terms.tile, on.count);
            order<Event::MTE2_V>();
            // A key that is out of range becomes the one after the last.
            on(keyed.keys, distinct).right(31).times(size).at_least(distinct).at_most(size);
            on(keyed.keys).plus(kFirstKey);
            if (terms.parts == 2) copy_planes(terms.spare(), terms.values(), on.count);
            keyed.sort(terms.parts == 2 ? terms.spare() : terms.values(), on.count);
            centring.apply(keyed, kFirstKey, on.count);
            order<Event::V_S>();
            if (keyed.keys.GetValue(on.count - 1) == kFirstKey + size) fault = Fault::bad_index;
            const int32_t different = find_runs(keyed, mask, on.count);
            // Adding costs more than it saves the next launch, unless it removes an eighth.
            const bool adds = of_panels == nullptr && 8 * different < 7 * on.count;
            const int32_t count = adds ? different : on.count;
            if (adds) gather(distinct, keyed.keys, keyed.ends(), count);
            if (adds) plus_scalar(keyed.ends(), keyed.ends(), 4, count);
            const Ints kept = adds ? distinct : keyed.keys;

            const Ints starts = keyed.scratch(0), bounds = keyed.scratch(1);
            const Out<int32_t> out = runs + tile * (1 + terms.parts) * terms.tile;
            on_line(bounds, terms.places).times(kPanel / 4).plus(kFirstKey);
            SortedTile{kept, count, keyed.scratch(2)}.count_below(starts, bounds, on_line.count);
            on_line(starts).right(2);
            on_line(totals).plus(starts);
            order<Event::V_MTE3>();
            copy_out<int32_t>(table + tile * on_line.count, starts, on_line.count);
            order<Event::MTE3_V>();
            copy_out<int32_t>(out, kept, count);

            const Planes sums = adds ? keyed.scratch_planes(2 + terms.parts) : terms.values();
            if (adds) keyed.add_up(sums, true, count, on.count);
            order<Event::V_MTE3>();
            copy_planes_out(out + terms.tile, terms.tile, sums, count);
        }
        if (of_panels != nullptr) keep_cells(totals, of_panels, panels);
        copy_out<int32_t>(cells + core * on_line.count, totals, on_line.count);
        return fault;
    }

    NPS_DEVICE static void keep_cells(const Ints& totals, In<float> of_panels, int32_t panels) {
        order<Event::V_S>();
        for (int32_t panel = 0, begin = 0, kept = 0; panel < panels; ++panel) {
            const int32_t end = totals.GetValue(panel + 1);
            if (is_nan(load(of_panels, panel))) kept += end - begin;
            totals.SetValue(panel + 1, kept);
            begin = end;
        }
        order<Event::S_MTE3>();
    }

    // Returns the number of different keys, and leaves in `ends` the place of each one's last term.
    NPS_DEVICE static int32_t find_runs(const KeyedTerms& keyed, const Mask& mask, int32_t size) {
        const Ints following = keyed.scratch(0);
        // The word after a full tile is the lead of the next plane, which is free.
        keyed.keys.SetValue(size, 0);
        order<Event::S_V>();
        gather(following, keyed.keys, keyed.terms.places, size, 4);
        mask.mark_equal(following, keyed.keys, size);
        mask.invert(size);
        return mask.compress(keyed.ends(), keyed.terms.places, size);
    }
};

// The cells in the order of their panels, each weighed by its terms. A panel weighs something too.
class Cells {
  public:
    __aicore__ Cells(UnifiedBuffer& ub, In<int32_t> cells, int32_t sources, int32_t panels)
        : pairs_(ub), cells_(cells), sources_(sources), panels_(panels) {}

    // The weight before a panel.
    NPS_DEVICE int64_t operator()(int64_t panel) const {
        const bool is_end = panel == panels_;
        pairs_.fetch(cells_ + panel - is_end, panels_ + 1, sources_);
        int64_t weight = panel * kPanelWeight;
        for (int32_t i = 0; i < sources_; ++i) weight += is_end ? pairs_[i].end : pairs_[i].begin;
        return weight;
    }

    // The sources of the cells that start in `share` and are not empty, for the panel that was last
    // weighed, and had `weight` before it.
    NPS_DEVICE Segment sources_in(Segment share, int64_t weight) const {
        Segment found = {0, 0};
        for (int32_t i = 0; i < sources_ && weight < share.end; ++i) {
            const int32_t terms = length_of(pairs_[i]);
            if (terms > 0 && weight >= share.begin)
                found = {found.end > 0 ? found.begin : i, i + 1};
            weight += terms;
        }
        return found;
    }

  private:
    static constexpr int32_t kPanelWeight = kPanel / 2;

    PairReader pairs_;
    In<int32_t> cells_;
    int32_t sources_;
    int32_t panels_;
};

// The sums of one panel. Where UB has room, runs arrive in a plane of their own while the tile
// before them is added up, and otherwise in the spare planes.
class Panel {
  public:
    __aicore__ Panel(UnifiedBuffer& ub, Kind kind, In<int32_t> means, int32_t power)
        : overlaps_(Algebra::parts_of(kind) == 1 && means == nullptr),
          keyed_(ub, kind, overlaps_ ? 1 : 0),
          arrivals_(keyed_.terms.before_and_spare()),
          sums_(take_planes(ub, kPanel, keyed_.terms.parts)),
          centring_(ub, means, power) {
        arrivals_.parts = 1 + keyed_.terms.parts;
    }

    NPS_DEVICE int32_t tile() const { return keyed_.terms.tile; }

    NPS_DEVICE void start(int64_t first_key, int32_t width) {
        centring_.start_panel(keyed_.terms, first_key, width);
        first_key_ = kFirstKey + static_cast<int32_t>(first_key);
        width_ = width;
        keyed_.terms.clear(sums_, width);
        is_fresh_ = true;
    }

    // One copy brings all the planes of a run, and fills its last block with a key that sorts last.
    NPS_DEVICE void add(In<int32_t> runs, int64_t which, Segment run) {
        const Planes& planes = arrivals_;
        const int32_t length = length_of(run), padded = round_up(length, kBlock);
        if (used_ + padded > tile()) flush();
        const AscendC::DataCopyExtParams lines(static_cast<uint16_t>(planes.parts), 4 * length,
                                               4 * (tile() - length),
                                               (planes.pitch - padded) / kBlock, 0);
        const AscendC::DataCopyPadExtParams<int32_t> filler(
            true, 0, static_cast<uint8_t>(padded - length), kPadKey);
        AscendC::DataCopyPad(planes.words[used_],
                             global<int32_t>(runs + which * planes.parts * tile() + run.begin),
                             lines, filler);
        used_ += padded;
        size_ += length;
    }

    NPS_DEVICE void write(Out<int32_t> out, int64_t first) {
        flush();
        keyed_.terms.write(out, first, sums_, width_);
    }

  private:
    NPS_DEVICE void flush() {
        if (used_ == 0) return;
        const Terms& terms = keyed_.terms;
        order<Event::MTE2_V>();
        keyed_.sort({arrivals_[1], arrivals_.pitch, terms.parts}, used_);
        centring_.apply(keyed_, first_key_, size_);
        SortedTile{keyed_.keys, size_, keyed_.scratch(0)}.count_below_each(
            keyed_.ends(), first_key_ + 1, width_, keyed_.scratch(1), terms.places, terms.extremes);
        if (overlaps_) order<Event::V_MTE2>();
        keyed_.add_up(sums_, is_fresh_, width_, size_);
        if (!overlaps_) order<Event::V_MTE2>();
        used_ = size_ = 0;
        is_fresh_ = false;
    }

    bool overlaps_;
    KeyedTerms keyed_;
    Planes arrivals_;  // the keys, then their terms
    Planes sums_;
    Centring centring_;
    int32_t first_key_ = 0;
    int32_t width_ = 0;
    int32_t used_ = 0;
    int32_t size_ = 0;
    bool is_fresh_ = true;
};

NPS_DEVICE int32_t width_of_panel(int64_t panel, int64_t size) {
    return size_of_tile(panel, size, kPanel);
}

// `carried` names the panel of each core's line of `carries`, or holds -1.
struct SumPanels {
    static constexpr const char* name = "sum_panels";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, Kind kind, In<int32_t> runs,
                                 In<int32_t> table, In<int32_t> cell_table, int32_t sources,
                                 int64_t entries, int64_t size, int32_t panels, In<int32_t> means,
                                 int32_t power, Out<int32_t> carried, Out<int32_t> carries,
                                 Out<int32_t> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Panel sums(ub, kind, means, power);
        const Cells cells(ub, cell_table, sources, panels);
        const PairReader lines(ub);
        const int64_t total = cells(panels);
        const Segment share = {total * core / cores, total * (core + 1) / cores};
        int32_t carry = -1;
        for (int64_t panel = core == 0 ? 0 : last_start_at_most(cells, panels, share.begin);
             panel < panels; ++panel) {
            const int64_t weight = cells(panel);
            if (weight >= share.end) break;
            const Segment from = cells.sources_in(share, weight);
            if (weight < share.begin && from.end == 0) continue;
            sums.start(panel * kPanel, width_of_panel(panel, size));
            const int64_t end = tiles_of(from.end, sources, entries, sums.tile()).begin;
            for (int64_t first = tiles_of(from.begin, sources, entries, sums.tile()).begin;
                 first < end; first += PairReader::kMost) {
                const int32_t count = length_of({first, smaller(first + PairReader::kMost, end)});
                lines.fetch(table + first * (panels + 1) + panel, panels + 1, count);
                for (int32_t i = 0; i < count; ++i) {
                    const Segment run = lines[i];
                    if (run.begin < run.end) sums.add(runs, first + i, run);
                }
            }
            if (weight < share.begin) {
                carry = static_cast<int32_t>(panel);
                sums.write(carries, core * kPanel);
            } else {
                sums.write(out, panel * kPanel);
            }
        }
        store(carried, core, carry);
        return Fault::none;
    }
};

// The first core that carried for a panel adds all of that panel's carries.
struct AddCarries {
    static constexpr const char* name = "sum_carries";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, Kind kind, In<int32_t> carried,
                                 In<int32_t> carries, int64_t size, Out<int32_t> out) {
        const int64_t panel = load(carried, core);
        if (panel < 0) return Fault::none;
        for (int64_t earlier = 0; earlier < core; ++earlier) {
            if (load(carried, earlier) == panel) return Fault::none;
        }
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Terms terms(ub, kind);
        const Planes sums = take_planes(ub, kPanel, terms.parts);
        const int32_t width = width_of_panel(panel, size);
        terms.read(sums, out, panel * kPanel, width);
        for (int64_t source = core; source < cores; ++source) {
            if (load(carried, source) != panel) continue;
            terms.read(terms.values(), carries, source * kPanel, width);
            terms.algebra.add(sums, sums, terms.values(), width);
        }
        terms.write(out, panel * kPanel, sums, width);
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
