models:
  - name: int_stored_sessions
    description: One row per session, as of the last refresh.
    data_tests:
      - unique_key:
          name: int_stored_sessions_has_a_unique_key
          arguments: {columns: [person_id, tool, session_id]}
    columns:
      - {name: day, description: "The day on which it began."}
      - {name: last_day, description: "The last day on which it went on."}
      - {name: person_id, description: "{{ doc('person_id') }}"}
      - {name: tool, description: "{{ doc('tool') }}"}
      - {name: session_id, description: "{{ doc('session_id') }}"}
      - {name: length_bucket, description: "The range that the length falls in."}
      - {name: length_order, description: "The place of length_bucket, from 1."}
      - {name: turns_bucket, description: "The range that the turn count falls in."}
      - {name: turns_order, description: "The place of turns_bucket, from 1."}
      - {name: sessions, description: "Always 1."}
      - {name: turns, description: "{{ doc('turns') }}"}
      - {name: duration_seconds, description: "From its first response to its last."}
      - {name: cost_usd, description: "{{ doc('cost_usd') }}"}
