{#
    One stored model added up over longer periods or fewer columns, so that a long range reads few rows.
    The query only names that model and its columns; `measures` are those to add up.

    The result is a view in layers. Each of `layers` holds all the stored rows once: its name starts with
    its period, and it lists the columns that it keeps, or none to keep them all. A trigger adds and
    subtracts as the stored rows change, so a refresh never has to run this.

    A rollup gets two more. `day` is its stored rows as they are. `change` is what pending days add to any
    other layer: their stored rows negated, and their live rows.
#}
{% materialization sums, adapter='postgres' %}
    {% set parent = graph.nodes[model.depends_on.nodes[0]] %}
    {% set is_live = parent.config.materialized == 'rollup' %}
    {% set parts = stored_rows(parent.alias) if is_live else parent.relation_name %}
    {% set stored = this.incorporate(path={'schema': 'rollups'}, type='table') %}
    {% set function = stored.include(database=false) %}
    {% set measures = config.require('measures') %}
    {% set layers = config.get('layers') or {'year': none, 'month': none} %}

    {% call materialize('view') %}
        {% set labels = get_columns_in_query(sql) | reject('in', ['day'] + measures) | list %}
        {% set columns = (['day'] + labels + measures) | join(', ') %}
        {% set indexes = [
            {'columns': ['key'], 'unique': true}, {'columns': ['layer', 'day']}, {'columns': ['person_id', 'layer', 'day']}
        ] %}
        {% call(filled) replace_table(stored, summed_layers(parts, layers, labels, measures, '1'), indexes) %}
            create or replace function {{ function }}() returns trigger language plpgsql as $$
            declare
                direction bigint := case tg_op when 'INSERT' then 1 else -1 end;
                emptied uuid[];
            begin
                with merged as (
                    insert into {{ function }} as was
                    {{ summed_layers('changed', layers, labels, measures, 'direction') }}
                    on conflict (key) do update set
                        day = least(was.day, excluded.day)
                        {%- for name in ['parts'] + measures %}, {{ name }} = was.{{ name }} + excluded.{{ name }}{% endfor %}
                    returning key, parts
                )
                select array_agg(key) into emptied from merged where parts = 0;
                delete from {{ function }} where key = any(emptied);
                return null;
            end $$;
            {% for action, rows in [('insert', 'new'), ('delete', 'old')] %}
                create or replace trigger {{ this.identifier }}_on_{{ action }} after {{ action }} on {{ parts }}
                referencing {{ rows }} table as changed for each statement
                {#- Always true, but it makes the trigger go when the sums are dropped. #}
                when ('{{ filled.include(database=false) }}'::regclass is not null)
                execute function {{ function }}();
            {% endfor %}
            {% set layered %}
                select layer, {{ columns }} from {{ filled }}
                {% if is_live %}
                    union all
                    select 'day', {{ columns }} from {{ parts }}
                    union all
                    {{ pending_rows(parts, labels, measures, '-') }}
                    union all
                    {{ pending_rows(parent.relation_name, labels, measures, '') }}
                {% endif %}
            {% endset %}
            {{ replace_view(this, layered) }}
        {% endcall %}
    {% endcall %}
    {{ return({'relations': [this.incorporate(type='view')]}) }}
{% endmaterialization %}

{# A row's `day` is one that went into it, so a condition that holds for all of them or for none can test it. #}
{% macro summed_layers(parts, layers, labels, measures, direction) %}
    {% for layer, listed in layers.items() %}
        {% set kept = listed or labels %}
        {% set group = (["date_trunc('" ~ layer.split()[0] ~ "', day::timestamp)::date"] + kept) | join(', ') %}
        (
            select
                {#- A hash, because the columns themselves can be too long for an index. #}
                md5(jsonb_build_array('{{ layer }}', {{ group }})::text)::uuid as key,
                '{{ layer }}'::text as layer,
                min(day) as day,
                {% for name in labels -%}
                    {{ name if name in kept else 'case when false then min(' ~ name ~ ') end' }} as {{ name }},
                {% endfor -%}
                count(*) * {{ direction }} as parts
                {%- for name in measures -%}
                    , (sum({{ name }}) * {{ direction }}){{ '::bigint' if not name.endswith(('_usd', '_seconds')) }} as {{ name }}
                {%- endfor %}
            from {{ parts }}
            group by {{ group }}
            order by {{ group }}
        )
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}

{% macro pending_rows(relation, labels, measures, sign) %}
    select
        'change', days.day
        {%- for name in labels %}, {{ 'days' if name == 'person_id' else 'part' }}.{{ name }}{% endfor %}
        {%- for name in measures %}, {{ sign }}part.{{ name }}{% endfor %}
    from raw.day_versions as days
    cross join {{ rows_of_day(relation) }} as part
    where days.is_pending
{% endmacro %}
