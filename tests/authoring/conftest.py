from tests.end_to_end.conftest import space  # noqa: F401
