"""What only cuDNN would notice, as far as it shows without a GPU."""

import torch
from torch import nn

from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import copied
from umtkit.networks.transformer import TransformerEncoder


def test_a_copy_has_its_recurrent_weights_flattened(monkeypatch):
    network, flattened = nn.ModuleList([nn.LSTM(2, 2), nn.GRU(2, 2)]), []
    monkeypatch.setattr(nn.RNNBase, "flatten_parameters", lambda layer: flattened.append(layer))
    twin = copied(network)
    assert flattened == list(twin) != list(network)


def test_attention_is_not_left_to_cudnn():
    torch.backends.cuda.enable_cudnn_sdp(True)
    TransformerEncoder(NetworkSettings(), nn.Identity())
    assert not torch.backends.cuda.cudnn_sdp_enabled()
