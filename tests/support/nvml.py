"""Stands in for NVIDIA's driver library, which cannot run without a GPU."""

from types import SimpleNamespace

import pynvml

from buildmedic.core.machine import gpus

MIB = 1 << 20


def card(name="NVIDIA A10", capability=(8, 6), uuid="GPU-aaaa", **readings):
    """A reading that is an exception is raised."""
    process = SimpleNamespace(pid=1, usedGpuMemory=500 * MIB)
    return {
        "Name": name,
        "UUID": uuid,
        "CudaComputeCapability": capability,
        "MemoryInfo": SimpleNamespace(used=600 * MIB, total=24000 * MIB),
        "UtilizationRates": SimpleNamespace(gpu=97),
        "MigMode": pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED),
        "Temperature": 61,
        "PowerUsage": 143_500,
        "EnforcedPowerLimit": 150_000,
        "ComputeRunningProcesses": [process],
        "GraphicsRunningProcesses": [],
    } | readings


def install(monkeypatch, *cards, driver="535.54.03", cuda=12020):
    def reader(name):
        def read(device, *_):
            if isinstance(device[name], Exception):
                raise device[name]
            return device[name]

        return read

    for name in card():
        monkeypatch.setattr(pynvml, f"nvmlDeviceGet{name}", reader(name))
    monkeypatch.setattr(gpus, "has_driver_library", lambda: True)
    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetCount", lambda: len(cards))
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByIndex", cards.__getitem__)
    monkeypatch.setattr(pynvml, "nvmlSystemGetDriverVersion", lambda: driver)
    monkeypatch.setattr(pynvml, "nvmlSystemGetCudaDriverVersion", lambda: cuda)


def fail_with(monkeypatch, code):
    def initialise():
        raise pynvml.NVMLError(code)

    monkeypatch.setattr(gpus, "has_driver_library", lambda: True)
    monkeypatch.setattr(pynvml, "nvmlInit", initialise)
