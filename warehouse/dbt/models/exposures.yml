exposures:
  - name: report_site
    label: Report site
    type: dashboard
    description: The Evidence site at /admin/ai-usage/, for admins and finance.
    owner: {name: Tokenhouse}
    depends_on:
      - ref('usage_daily')
      - ref('sessions_daily')
      - ref('tool_calls_daily')
      - ref('session_lengths_daily')
      - ref('turn_gaps_daily')
      - ref('service_tiers_daily')
      - ref('stop_reasons_daily')
      - ref('branches_daily')
      - ref('people')
      - ref('devices')
      - ref('instance')
      - ref('held_events')
      - ref('unpriced_models')
      - ref('receipts_daily')
      - ref('device_anomalies')
      - ref('failed_checks')

  - name: usage_api
    label: Personal and team pages, JSON and CSV
    type: application
    description: What the web service reads for /me, for teams and under /api/v1/ai-usage.
    owner: {name: Tokenhouse}
    depends_on:
      - ref('usage_daily')
      - ref('sessions')
      - ref('sessions_daily')
      - ref('session_ceilings')
      - ref('usage_sums')
      - ref('tool_calls_sums')
      - ref('session_lengths_sums')
      - ref('turn_gaps_sums')
      - ref('service_tiers_sums')
      - ref('stop_reasons_sums')
      - ref('branches_sums')
