from tests.models.conftest import corpus, scratch

__all__ = ["corpus", "scratch"]
