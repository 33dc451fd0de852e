id: counter
name: Counter
version: 1.0.0
description: Counts clicks.
panels:
  - id: count
    title: Counter
    module: panel/main.js
