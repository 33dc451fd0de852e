version: v2
inputs:
  - directory: proto
plugins:
  - {local: protoc-gen-go, out: proto, opt: paths=source_relative}
  - {local: protoc-gen-go-grpc, out: proto, opt: paths=source_relative}
  - {local: protoc-gen-grpc-gateway, out: proto, opt: paths=source_relative}
  - local: protoc-gen-openapiv2
    out: gateway/internal/reference
    strategy: all
    opt: [allow_merge=true, merge_file_name=openapi, openapi_naming_strategy=simple, disable_service_tags=true]
  - {local: [go, run, ./gateway/web/protoc-gen-types], out: gateway/web/src/api, strategy: all}
