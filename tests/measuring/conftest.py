from tests.end_to_end.conftest import space

__all__ = ["space"]
