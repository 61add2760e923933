# Keep alerts.yml beside this file, and put the token of a key with the role "metrics" in the file doorbuster-token.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: doorbuster
    authorization:
      credentials_file: doorbuster-token
    # Every instance, workers too, and not the load balancer.
    static_configs:
      - targets: ["127.0.0.1:3000", "127.0.0.1:3001"]
