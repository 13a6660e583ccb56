import numba
import numpy as np
import pytest
from numba.core.errors import NumbaError

from umtkit.runtime.compiled import inner_kernel, kernel


def _twice(number):
    return 2 * number


def _allocating():
    return np.empty(3).size


@pytest.mark.parametrize("compile_", [kernel, inner_kernel])
def test_kernels_run_where_no_folder_can_be_written(monkeypatch, compile_):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("os.makedirs", refuse)
    assert compile_(_twice)(2) == 4


def test_numba_still_counts_no_references_in_an_inner_kernel():
    """That option is private. This must pass before numba's bound is raised."""
    assert numba.njit(_allocating)() == 3
    with pytest.raises(NumbaError):
        inner_kernel(_allocating)()
