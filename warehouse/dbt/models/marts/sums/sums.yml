models:
  - name: usage_sums
    description: One row per layer, period and the columns of usage_daily that the layer keeps.
    data_tests:
      - layers_agree:
          name: usage_sums_agree_across_layers
          arguments: {measures: [total_tokens]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: device_id, description: "{{ doc('device_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: model, description: "{{ doc('model') }}"}
      - {name: project_path, description: "{{ doc('project_path') }}"}
      - {name: repository, description: "{{ doc('repository') }}"}
      - {name: project, description: "{{ doc('project') }}"}
      - {name: events, description: "{{ doc('events') }}"}
      - {name: input_tokens, description: "{{ doc('input_tokens') }}"}
      - {name: output_tokens, description: "{{ doc('output_tokens') }}"}
      - {name: cache_creation_tokens, description: "{{ doc('cache_creation_tokens') }}"}
      - {name: cache_read_tokens, description: "{{ doc('cache_read_tokens') }}"}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}
      - {name: cache_savings_usd, description: "{{ doc('cache_savings_usd') }}"}
      - {name: unpriced_events, description: "{{ doc('unpriced_events') }}"}
      - {name: total_tokens, description: "{{ doc('total_tokens') }}"}

  - name: tool_calls_sums
    description: One row per layer, period and the other keys of tool_calls_daily.
    data_tests:
      - layers_agree:
          name: tool_calls_sums_agree_across_layers
          arguments: {measures: [calls]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: tool_name, description: "The tool that was called."}
      - {name: calls, description: "How often it was called."}

  - name: stop_reasons_sums
    description: One row per layer, period and the other keys of stop_reasons_daily.
    data_tests:
      - layers_agree:
          name: stop_reasons_sums_agree_across_layers
          arguments: {measures: [events]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: stop_reason, description: "{{ doc('stop_reason') }}"}
      - {name: events, description: "{{ doc('events') }}"}

  - name: service_tiers_sums
    description: One row per layer, period and the other keys of service_tiers_daily.
    data_tests:
      - layers_agree:
          name: service_tiers_sums_agree_across_layers
          arguments: {measures: [events, total_tokens, cost_usd]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: service_tier, description: "{{ doc('service_tier') }}"}
      - {name: events, description: "{{ doc('events') }}"}
      - {name: total_tokens, description: "{{ doc('total_tokens') }}"}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}

  - name: branches_sums
    description: One row per layer, period and the other keys of branches_daily.
    data_tests:
      - layers_agree:
          name: branches_sums_agree_across_layers
          arguments: {measures: [events, total_tokens, cost_usd]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: project, description: "{{ doc('project') }}"}
      - {name: git_branch, description: "{{ doc('git_branch') }}"}
      - {name: events, description: "{{ doc('events') }}"}
      - {name: total_tokens, description: "{{ doc('total_tokens') }}"}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}

  - name: turn_gaps_sums
    description: One row per layer, period and the other keys of turn_gaps_daily.
    data_tests:
      - layers_agree:
          name: turn_gaps_sums_agree_across_layers
          arguments: {measures: [gaps]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: gap_order, description: "The place of gap_bucket, from 1."}
      - {name: gap_bucket, description: "The range that the gaps fall in."}
      - {name: gaps, description: "The number of gaps."}

  - name: session_lengths_sums
    description: One row per layer, period and the other keys of session_lengths_daily.
    data_tests:
      - layers_agree:
          name: session_lengths_sums_agree_across_layers
          arguments: {measures: [sessions, turns, duration_seconds]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: length_bucket, description: "The range that the length falls in."}
      - {name: length_order, description: "The place of length_bucket, from 1."}
      - {name: turns_bucket, description: "The range that the turn count falls in."}
      - {name: turns_order, description: "The place of turns_bucket, from 1."}
      - {name: sessions, description: "The number of sessions."}
      - {name: turns, description: "{{ doc('turns') }}"}
      - {name: duration_seconds, description: "The sessions' lengths, summed."}

  - name: session_ceilings
    description: One row per session, and a second one if it has a pending day. The costlier is an upper bound.
    data_tests:
      - not_null:
          name: session_ceilings_are_known
          arguments: {column_name: cost_usd}
    columns:
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: session_id, description: "{{ doc('session_id') }}"}
      - {name: first_day, description: "No later than the session's first day."}
      - {name: last_day, description: "No earlier than the session's last day."}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}
