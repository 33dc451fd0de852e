version: v2
modules:
  - path: proto
  - path: scripts/tools/protos
lint:
  use: [STANDARD]
  # RPCs return the resource itself, so that REST and `--json` show a plan or a run rather than a wrapper.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  ignore: [scripts/tools/protos]
breaking:
  use: [WIRE_JSON]
