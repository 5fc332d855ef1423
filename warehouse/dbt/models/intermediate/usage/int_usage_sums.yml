models:
  - name: int_usage_sums
    description: One row per layer, period and the columns of int_usage_rollup that the layer keeps.
    data_tests:
      - layers_agree:
          name: int_usage_sums_agree_across_layers
          arguments: {measures: [events, input_tokens, output_tokens, cost_usd]}
    columns:
      - {name: layer, description: "{{ doc('layer') }}"}
      - {name: day, description: "{{ doc('layer_day') }}"}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: device_id, description: "{{ doc('device_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: model, description: "{{ doc('model') }}"}
      - {name: project_path, description: "{{ doc('project_path') }}"}
      - {name: repository, description: "{{ doc('repository') }}"}
      - {name: events, description: "{{ doc('events') }}"}
      - {name: input_tokens, description: "{{ doc('input_tokens') }}"}
      - {name: output_tokens, description: "{{ doc('output_tokens') }}"}
      - {name: cache_creation_tokens, description: "{{ doc('cache_creation_tokens') }}"}
      - {name: cache_read_tokens, description: "{{ doc('cache_read_tokens') }}"}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}
      - {name: cache_savings_usd, description: "{{ doc('cache_savings_usd') }}"}
      - {name: unpriced_events, description: "{{ doc('unpriced_events') }}"}
