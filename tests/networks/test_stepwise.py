import pytest
import torch

from umtkit.networks.layers import Dropout
from umtkit.networks.recurrent import StepwiseGru


@pytest.mark.parametrize("steps_at_once", [1, 6])
def test_the_stepwise_gru_has_the_states_and_gradients_of_pytorchs(steps_at_once):
    torch.manual_seed(0)
    layer = torch.nn.GRU(5, 19, batch_first=True)
    x, first = torch.randn(3, 6, 5, requires_grad=True), torch.randn(1, 3, 19, requires_grad=True)
    worth, found = torch.randn(3, 6, 19), []
    for own in (layer, StepwiseGru(layer)):
        state, outputs = first, []
        for part in (3 * x).split(steps_at_once, dim=1):
            output, state = own(part, state)
            outputs.append(output)
        states = torch.cat(outputs, dim=1)
        gradients = torch.autograd.grad((states * worth).sum(), [x, first, *layer.parameters()])
        found.append([states, *gradients])
    for exact, narrow in zip(*found, strict=True):
        assert (exact - narrow).norm() < 0.01 * exact.norm()


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    dropout = Dropout(0.2)
    dropout.generator = torch.Generator().manual_seed(0)
    kept = dropout(torch.ones(20_001, 8))
    torch.testing.assert_close(
        (kept == 0).float().mean(0), torch.full([8], 0.2), atol=0.015, rtol=0
    )
    assert kept.mean() == pytest.approx(1, abs=0.005)
