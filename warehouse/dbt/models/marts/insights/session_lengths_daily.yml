models:
  - name: session_lengths_daily
    description: >
      One row per day, person, tool, length range and turn range, as of the last refresh. A session counts
      on the day that it began.
    data_tests:
      - unique_key:
          name: session_lengths_daily_has_a_unique_key
          arguments: {columns: [day, person_id, tool, length_order, turns_order]}
    columns:
      - name: day
        data_type: date
        description: The day on which the sessions began.
      - name: person_id
        data_type: integer
        description: "{{ doc('person_id') }}"
      - name: tool
        data_type: text
        description: "{{ doc('tool') }}"
      - name: length_bucket
        data_type: text
        description: The range that the session's length falls in.
      - name: length_order
        data_type: integer
        description: The place of length_bucket, from 1.
      - name: turns_bucket
        data_type: text
        description: The range that the session's turn count falls in.
      - name: turns_order
        data_type: integer
        description: The place of turns_bucket, from 1.
      - name: sessions
        data_type: bigint
        description: The number of sessions.
      - name: turns
        data_type: bigint
        description: "{{ doc('turns') }}"
      - name: duration_seconds
        data_type: pg_catalog.numeric
        description: The sessions' lengths, summed.
