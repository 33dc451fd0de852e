id: pinboard
name: Pinboard
version: 1.0.0
description: Agents pin questions that can wait, and you read them in the morning.
servers:
  - id: tools
    command: node server.mjs
panels:
  - id: pins
    title: Pinboard
    module: panel/index.js
