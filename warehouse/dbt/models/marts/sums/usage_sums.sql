{{ usage_for_readers(ref('int_usage_sums'), 'layer') }}
