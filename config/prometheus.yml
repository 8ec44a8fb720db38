# Scrapes `bursar serve --metrics 127.0.0.1:9464`. List each process that has an engine, and `bursar events`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: bursar
    static_configs:
      - targets: ["127.0.0.1:9464"]
