"""Devices, dtypes and memory: what every other package stands on."""
