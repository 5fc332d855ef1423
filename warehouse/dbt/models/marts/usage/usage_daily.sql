{{ usage_for_readers(ref('int_usage_rollup'), 'is_archived') }}
