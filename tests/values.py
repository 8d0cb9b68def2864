"""`replace` for dataclasses and the checker's records alike, as `copy.replace` is from 3.13."""

import dataclasses

import msgspec


def replace(value, **changes):
    library = msgspec.structs if isinstance(value, msgspec.Struct) else dataclasses
    return library.replace(value, **changes)
