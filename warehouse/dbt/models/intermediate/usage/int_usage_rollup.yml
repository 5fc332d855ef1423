models:
  - name: int_usage_rollup
    description: One row per day, person, device, tool, model, folder and repository, archived or not.
    data_tests:
      - unique_key:
          name: int_usage_rollup_has_a_unique_key
          arguments: {columns: [day, person_id, device_id, tool, model, project_path, repository, is_archived]}
    columns:
      - name: day
        description: "{{ doc('day') }}"
      - name: person_id
        description: "{{ doc('person_id') }}"
      - name: device_id
        description: The device that uploaded it, merged since or not.
      - name: tool
        description: "{{ doc('tool') }}"
      - name: model
        description: "{{ doc('model') }}"
      - name: project_path
        description: "{{ doc('project_path') }}"
      - name: repository
        description: "{{ doc('repository') }}"
      - name: events
        description: "{{ doc('events') }}"
      - name: input_tokens
        description: "{{ doc('input_tokens') }}"
      - name: output_tokens
        description: "{{ doc('output_tokens') }}"
      - name: cache_creation_tokens
        description: "{{ doc('cache_creation_tokens') }}"
      - name: cache_read_tokens
        description: "{{ doc('cache_read_tokens') }}"
      - name: cost_usd
        description: "{{ doc('cost_usd') }}"
      - name: cache_savings_usd
        description: "{{ doc('cache_savings_usd') }}"
      - name: unpriced_events
        description: "{{ doc('unpriced_events') }}"
      - name: is_archived
        description: Whether the row's events have been archived.
