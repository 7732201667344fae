# Each case lists every alert that is firing, so it also proves that no other is.
# Samples are half an hour apart, so that a step of 50 is 100 requests an hour.
rule_files: [../load.yml, ../grades.yml]
evaluation_interval: 30m

tests:
  - name: CrawlsightAgentSurge fires and recovers
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x399 20000+4000x11 68000+50x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x399 420000+5000x11 480000+1050x11
    promql_expr_test:
      - { eval_time: 200h, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - { eval_time: 201h30m, expr: *firing, exp_samples: [] }
      - eval_time: 203h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 206h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - { eval_time: 208h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSurge holds through a restart, and accepts the new load after a day
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x399 20000+4000x9 0+4000x49
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x399 420000+5000x9 0+5000x49
    promql_expr_test:
      - eval_time: 205h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 205h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 206h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 223h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSurge", severity="warning", site="shop", agent="GPTBot"}' }
      - { eval_time: 227h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet on a new install
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x143 7200+4000x59
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x143 151200+5000x59
    promql_expr_test:
      - { eval_time: 101h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet through a restart
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+2000x399 0+2000x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+3000x399 0+3000x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet when a log's backlog is read at once
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x399 70000+50x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x399 470000+1050x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for a crawler that comes twice an hour, and then forty times as often
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+1x399 400+40x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1001x399 400400+1040x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for the first crawl of a large site, which gathers speed
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+1x399 400+500x59 30400+10000x95
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1001x399 400400+1500x59 490400+11000x95
    promql_expr_test:
      - { eval_time: 277h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for a weekly crawl
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x59 3000+4000x11 51000+50x323 67200+4000x11 115200+50x3
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x59 63000+5000x11 123000+1050x323 463200+5000x11 523200+1050x3
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for a load that is small beside the rest
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x399 20000+4000x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50000x399 20000000+53950x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet when all traffic grows, as when a log is added
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+50x399 20000+4000x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+150x399 60000+12000x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for impostors
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="failed", outcome="served"}
        values: 0+50x399 20000+4000x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x399 420000+5000x11
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentSurge stays quiet for an agent that fetches for people
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="ChatGPT-User", identity="verified", outcome="served"}
        values: 0+50x399 20000+4000x11
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+1050x399 420000+5000x11
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="ChatGPT-User", purpose="user"}
        values: 1x412
    promql_expr_test:
      - { eval_time: 205h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped fires and recovers, and holds through a restart
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+500x159 0+500x31 16000+500x47
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+480x159 0+480x31 15360+0x47
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x240
    promql_expr_test:
      - { eval_time: 60h, expr: *firing, exp_samples: [] }
      - eval_time: 75h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentTrapped", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 81h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentTrapped", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 96h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentTrapped", severity="warning", site="shop", agent="GPTBot"}' }
      - { eval_time: 103h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a first crawl of listed pages, and some others
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+10000x199
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+4000x199
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x200
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a first crawl of a site with no sitemap
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+10000x199
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+9950x199
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 0x200
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a site that has not been graded
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+10000x199
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+9950x199
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a crawl of unlisted pages that ends
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+10000x71 720000+1x127
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+9950x71 716400+0x127
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x200
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a crawler that comes twice an hour
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+1x199
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+1x199
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x200
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }

  - name: CrawlsightAgentTrapped stays quiet for a former site's dead URLs
    interval: 30m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="served"}
        values: 0+10x199
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="not_found"}
        values: 0+500x199
      - series: crawlsight_agent_rare_path_requests_total{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+500x199
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x200
    promql_expr_test:
      - { eval_time: 99h, expr: 'count_over_time(ALERTS{alertstate="firing"}[30d])', exp_samples: [] }
