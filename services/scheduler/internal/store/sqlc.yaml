version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: queries
    gen:
      go:
        package: store
        out: .
        sql_package: pgx/v5
        omit_unused_structs: true
        query_parameter_limit: 3
        overrides:
          - db_type: timestamptz
            go_type: time.Time
          - column: schedules.status
            go_type: {import: github.com/houle-dev/houle/proto/houle/v1, package: houlev1, type: ScheduleStatus}
          - column: firings.state
            go_type: {import: github.com/houle-dev/houle/proto/houle/v1, package: houlev1, type: FiringState}
          - db_type: timestamptz
            nullable: true
            go_type: {import: time, type: Time, pointer: true}
