"""A room booking service."""

from .api import create_app

__all__ = ["create_app"]
