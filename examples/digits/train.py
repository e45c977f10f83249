"""Trains digits.onnx and saves seven.npy, a picture that training never saw.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits", by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, CC BY 4.0): 8x8 pictures with values from 0 to 16.
"""

from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn

HERE = Path(__file__).parent
HELD_OUT = 300
EPOCHS = 40


def build() -> nn.Sequential:
    return nn.Sequential(
        nn.BatchNorm2d(1),
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(32 * 4 * 4, 10),
    )


def train(network: nn.Module, pixels: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.Adam(network.parameters(), lr=2e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels)).split(64):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(pixels[batch]), labels[batch]).backward()
            optimizer.step()


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    pixels = torch.tensor(digits.images, dtype=torch.float32).unsqueeze(1)
    labels = torch.tensor(digits.target)
    network = build()
    train(network, pixels[:-HELD_OUT], labels[:-HELD_OUT])

    classifier = nn.Sequential(network, nn.Softmax(dim=1)).eval()
    pixels, labels = pixels[-HELD_OUT:], labels[-HELD_OUT:]
    right = (classifier(pixels).argmax(dim=1) == labels).sum()
    print(f"{right} of {HELD_OUT} held-out digits are right")
    seven = pixels[labels == 7][:1]
    np.save(HERE / "seven.npy", seven.numpy())
    torch.onnx.export(
        classifier,
        (seven,),
        str(HERE / "digits.onnx"),
        input_names=["pixels"],
        output_names=["digit"],
        dynamic_axes={"pixels": {0: "N"}, "digit": {0: "N"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
