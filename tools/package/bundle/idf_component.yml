version: "@VERSION@"
description: Runs neural networks in a buffer, with no heap
license: MIT
dependencies:
  idf: ">=5.0"
