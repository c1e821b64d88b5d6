"""Signed firmware for nodes that are updated over the link."""

from pagelink_tools.layout import Layout
from pagelink_tools.release.building import build_release
from pagelink_tools.release.installing import first_image
from pagelink_tools.release.release import Release

__all__ = ["Layout", "Release", "build_release", "first_image"]
