"""The stand-in's `torch.npu`: devices, streams and the queue of launches."""

import threading
from collections import Counter, deque
from contextlib import contextmanager

import torch

from torch_npu import _acl

#: The stand-in's own "copies" and "waits".
counts = Counter()

_started_acl = None
_contexts = {}
_default_streams = {}
_launches = deque()
_launching = threading.RLock()


class _Thread(threading.local):
    def __init__(self):
        self.device = None
        self.streams = {}


_thread = _Thread()


def init():
    global _started_acl
    if _started_acl is None:
        _started_acl = _acl.library.aclInit(b"the stand-in's configuration") == 0
        set_device(0)


_lazy_init = init


def is_initialized():
    return _started_acl is not None


def is_available():
    return True


def device_count():
    return _acl.fetch("aclrtGetDeviceCount")


def manual_seed_all(seed):
    """Random numbers come from the host."""


def _is_in_bad_fork():
    return False


def _index(device):
    index = device if device is None or isinstance(device, int) else torch.device(device).index
    return current_device() if index is None else index


def current_device():
    return _thread.device or 0


def set_device(device):
    init()
    index = _index(device)
    if _thread.device != index:
        _acl.call("aclrtSetDevice", index)
        _thread.device = index
        _contexts.setdefault(index, _acl.fetch("aclrtGetCurrentContext"))


@contextmanager
def device(device):
    previous = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(previous)


_on_device = device


def _empty_queue():
    """Do what torch_npu's launching thread does, in its own context, as late as it could."""
    with _launching:
        own = _acl.fetch("aclrtGetCurrentContext")
        while _launches:
            index, arguments = _launches.popleft()
            _acl.call("aclrtSetCurrentContext", _contexts[index])
            _acl.call(*arguments)
        if own:
            _acl.call("aclrtSetCurrentContext", own)


class Stream:
    def __init__(self, device=None):
        self.device_index = _index(device)
        with _on_device(self.device_index):
            self._handle = _acl.fetch("aclrtCreateStream")
        self._pinned = []

    @property
    def npu_stream(self):
        _empty_queue()
        return self._handle

    def synchronize(self):
        counts["waits"] += 1
        pinned, self._pinned = self._pinned, []
        with _on_device(self.device_index):
            _acl.call("aclrtSynchronizeStream", self.npu_stream)
            for buffer in pinned:
                _acl.call("aclrtFreeHost", buffer)

    def wait_stream(self, other):
        with _on_device(self.device_index):
            event = _acl.fetch("aclrtCreateEventExWithFlag", 1)
        other._launch("aclrtRecordEvent", event, other._handle)
        self._launch("aclrtStreamWaitEvent", self._handle, event)
        self._launch("aclrtDestroyEvent", event)

    def _launch(self, *arguments):
        _launches.append((self.device_index, arguments))

    def _copy(self, to, source, size, kind):
        self._launch("aclrtMemcpyAsync", to, size, source, size, kind, self._handle)


def default_stream(device=None):
    index = _index(device)
    if index not in _default_streams:
        _default_streams[index] = Stream(index)
    return _default_streams[index]


def current_stream(device=None):
    return _thread.streams.get(_index(device)) or default_stream(device)


@contextmanager
def stream(stream):
    previous = current_stream(stream.device_index)
    _thread.streams[stream.device_index] = stream
    try:
        with device(stream.device_index):
            yield
    finally:
        _thread.streams[stream.device_index] = previous


def _shut_down():
    for index, stream in _default_streams.items():
        stream.synchronize()
        with device(index):
            _acl.call("aclrtDestroyStream", stream._handle)
    for index in _contexts:
        _acl.call("aclrtResetDevice", index)
    if _started_acl:
        _acl.call("aclFinalize")
