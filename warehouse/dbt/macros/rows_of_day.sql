{# The rows for the person and day of `days`. `offset 0` holds the planner to one lookup for each. #}
{% macro rows_of_day(relation) -%}
    lateral (
        select * from {{ relation }} as daily
        where daily.person_id = days.person_id and daily.day = days.day
        offset 0
    )
{%- endmacro %}
