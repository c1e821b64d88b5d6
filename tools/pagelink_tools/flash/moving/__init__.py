"""Carrying a Nucleo's counter, keys and log between its layouts with and without a bootloader."""
