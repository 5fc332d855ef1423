unit_tests:
  - name: archived_days_join_live_ones_under_the_surviving_device
    model: usage_daily
    given:
      - input: ref('int_usage_rollup')
        rows:
          - {day: 2026-03-02, device_id: 2, input_tokens: 1, output_tokens: 2, cache_creation_tokens: 3, cache_read_tokens: 4, is_archived: false}
          - {day: 2025-03-01, device_id: 1, input_tokens: 5, output_tokens: 0, cache_creation_tokens: 0, cache_read_tokens: 0, is_archived: true}
      - input: ref('stg_app__devices')
        rows:
          - {device_id: 1, merged_into: 2}
          - {device_id: 2}
    expect:
      rows:
        - {day: 2026-03-02, device_id: 2, total_tokens: 10, is_archived: false}
        - {day: 2025-03-01, device_id: 2, total_tokens: 5, is_archived: true}

  - name: gaps_skip_subagents_other_sessions_and_the_night
    model: turns
    given:
      - input: ref('int_costed_events')
        format: csv
        rows: |
          day,session_id,ts,sidechain
          2026-03-02,a,2026-03-02 10:00:00+00,false
          2026-03-02,a,2026-03-02 10:00:05+00,true
          2026-03-02,b,2026-03-02 10:00:10+00,false
          2026-03-02,a,2026-03-02 10:00:30+00,false
          2026-03-03,a,2026-03-03 09:00:00+00,false
    expect:
      rows:
        - {day: 2026-03-02, session_id: a, gap_seconds: null}
        - {day: 2026-03-02, session_id: a, gap_seconds: "30.000000"}
        - {day: 2026-03-02, session_id: b, gap_seconds: null}
        - {day: 2026-03-03, session_id: a, gap_seconds: null}

  - name: a_session_over_midnight_is_one_and_takes_its_costliest_model
    model: sessions
    given:
      - input: ref('sessions_daily')
        format: csv
        rows: |
          day,session_id,model,started_at,ended_at,turns,cost_usd
          2026-03-02,a,small,2026-03-02 23:30:00+00,2026-03-02 23:59:00+00,4,1
          2026-03-03,a,large,2026-03-03 00:01:00+00,2026-03-03 00:30:00+00,2,3
    expect:
      rows:
        - {day: 2026-03-02, model: large, turns: 6, cost_usd: 4, length_bucket: 1-4 h, turns_bucket: 6-20}
