"""What every model's manifest says about its network."""

from typing import Annotated

import msgspec
from msgspec import Meta

Size = Annotated[int, Meta(ge=1, le=4096)]
Count = Annotated[int, Meta(ge=1, le=16)]


class NetworkSettings(msgspec.Struct, kw_only=True):
    vocab: Annotated[int, Meta(ge=1, le=500_000)]
    cell: str
    width: Size
    layers: Count
