{# Every layer holds the same history, so all have the same totals. #}
{% test layers_agree(model, measures) %}
    select count(*)
    from (
        select distinct {% for name in measures %}sum({{ name }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
        from {{ model }}
        where layer <> 'change'
        group by layer
    ) as totals
    having count(*) > 1
{% endtest %}
