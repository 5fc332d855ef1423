{{ config(materialized='rollup') }}

select
    *,  -- noqa: AM04
    false as is_archived
from {{ ref('int_summed_events') }}
union all
select
    *,
    true as is_archived
from {{ ref('stg_raw__archived_usage') }}
