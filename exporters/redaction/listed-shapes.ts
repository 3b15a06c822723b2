/*! The key shapes of gitleaks 8.30.1, as .build/list-shapes.js writes them.

MIT License

Copyright (c) 2019 Zachary Rice

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
export const LISTED_SHAPES = [
  "ops_eyJ[a-zA-Z0-9+/]{250,}={0,3}", // 1password-service-account-token
  "(?:p8e-[a-zA-Z0-9]{32})", // adobe-client-secret
  "AGE-SECRET-KEY-1[QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L]{58}", // age-secret-key
  "(?:LTAI[a-zA-Z0-9]{20})", // alibaba-access-key-id
  "AKCp[A-Za-z0-9]{69}", // artifactory-api-key
  "cmVmd[A-Za-z0-9]{59}", // artifactory-reference-token
  "(?:ABSK[A-Za-z0-9+/]{109,269}={0,2})", // aws-amazon-bedrock-api-key-long-lived
  "CLOJARS_[a-zA-Z0-9]{60}", // clojars-api-token
  "(?:dapi[a-f0-9]{32}(?:-\\d)?)", // databricks-api-token
  "(?:doo_v1_[a-f0-9]{64})", // digitalocean-access-token
  "(?:dop_v1_[a-f0-9]{64})", // digitalocean-pat
  "(?:dor_v1_[a-fA-F0-9]{64})", // digitalocean-refresh-token
  "dp\\.pt\\.[a-zA-Z0-9]{43}", // doppler-api-token
  "duffel_(?:test|live)_[a-zA-Z0-9_\\-=]{43}", // duffel-api-token
  "dt0c01\\.[a-zA-Z0-9]{24}\\.[a-zA-Z0-9]{64}", // dynatrace-api-token
  "EZAK[a-zA-Z0-9]{54}", // easypost-api-token
  "EZTK[a-zA-Z0-9]{54}", // easypost-test-api-token
  "FLWSECK_TEST-[a-hA-H0-9]{12}", // flutterwave-encryption-key
  "FLWSECK_TEST-[a-hA-H0-9]{32}-X", // flutterwave-secret-key
  "fio-u-[a-zA-Z0-9\\-_=]{64}", // frameio-api-token
  "(?:AIza[\\w-]{35})", // gcp-api-key
  "github_pat_\\w{82}", // github-fine-grained-pat
  "gho_[0-9a-zA-Z]{36}", // github-oauth
  "ghp_[0-9a-zA-Z]{36}", // github-pat
  "ghr_[0-9a-zA-Z]{36}", // github-refresh-token
  "glcbt-[0-9a-zA-Z]{1,5}_[0-9a-zA-Z_-]{20}", // gitlab-cicd-job-token
  "gldt-[0-9a-zA-Z_\\-]{20}", // gitlab-deploy-token
  "glffct-[0-9a-zA-Z_\\-]{20}", // gitlab-feature-flag-client-token
  "glft-[0-9a-zA-Z_\\-]{20}", // gitlab-feed-token
  "glimt-[0-9a-zA-Z_\\-]{25}", // gitlab-incoming-mail-token
  "glagent-[0-9a-zA-Z_\\-]{50}", // gitlab-kubernetes-agent-token
  "gloas-[0-9a-zA-Z_\\-]{64}", // gitlab-oauth-app-secret
  "glpat-[\\w-]{20}", // gitlab-pat
  "glpat-[0-9a-zA-Z_-]{27,300}\\.[0-9a-z]{2}[0-9a-z]{7}", // gitlab-pat-routable
  "glptt-[0-9a-f]{40}", // gitlab-ptt
  "GR1348941[\\w-]{20}", // gitlab-rrt
  "glrt-[0-9a-zA-Z_\\-]{20}", // gitlab-runner-authentication-token
  "glrt-t\\d_[0-9a-zA-Z_\\-]{27,300}\\.[0-9a-z]{2}[0-9a-z]{7}", // gitlab-runner-authentication-token-routable
  "glsoat-[0-9a-zA-Z_\\-]{20}", // gitlab-scim-token
  "(?:eyJrIjoi[A-Za-zA-Z0-9]{70,400}={0,3})", // grafana-api-key
  "(?:glc_[A-Za-zA-Z0-9+/]{32,400}={0,3})", // grafana-cloud-api-token
  "(?:glsa_[A-Za-zA-Z0-9]{32}_[A-Fa-fA-F0-9]{8})", // grafana-service-account-token
  "(?:(?:HRKU-AA[0-9a-zA-Z_-]{58}))", // heroku-api-key-v2
  "(?:api_org_(?:[a-zA-Z]{34}))", // huggingface-organization-api-token
  "(?:ico-[a-zA-Z0-9]{32})", // infracost-api-token
  "(?:s-s4t2(?:ud|af)-[abcdef0123456789]{64})", // intra42-client-secret
  "lin_api_[a-zA-Z0-9]{40}", // linear-api-key
  "(?:ntn_[0-9]{11}[A-Za-z0-9]{32}[A-Za-z0-9]{3})", // notion-api-token
  "(?:npm_[a-zA-Z0-9]{36})", // npm-access-token
  "(?:API-[A-Z0-9]{26})", // octopus-deploy-api-key
  "(?:sha256~[\\w-]{43})", // openshift-user-token
  "(?:pplx-[a-zA-Z0-9]{48})", // perplexity-api-key
  "(?:pscale_tkn_[\\w=\\.-]{32,64})", // planetscale-api-token
  "(?:pscale_oauth_[\\w=\\.-]{32,64})", // planetscale-oauth-token
  "(?:pscale_pw_[\\w=\\.-]{32,64})", // planetscale-password
  "(?:PMAK-[a-fA-F0-9]{24}\\-[a-fA-F0-9]{34})", // postman-api-token
  "(?:pnu_[a-zA-Z0-9]{36})", // prefect-api-token
  "(?:pul-[a-f0-9]{40})", // pulumi-api-token
  "pypi-AgEIcHlwaS5vcmc[\\w-]{50,1000}", // pypi-upload-token
  "(?:rdme_[a-z0-9]{70})", // readme-api-token
  "(?:rubygems_[a-f0-9]{48})", // rubygems-api-token
  "(?:tk-us-[\\w-]{48})", // scalingo-api-token
  "(?:SG\\.[a-zA-Z0-9=_\\-\\.]{66})", // sendgrid-api-token
  "(?:xkeysib-[a-fA-F0-9]{64}\\-[a-zA-Z0-9]{16})", // sendinblue-api-token
  "(?:sntryu_[a-f0-9]{64})", // sentry-user-token
  "(?:sm_aat_[a-zA-Z0-9]{16})", // settlemint-application-access-token
  "(?:sm_pat_[a-zA-Z0-9]{16})", // settlemint-personal-access-token
  "(?:sm_sat_[a-zA-Z0-9]{16})", // settlemint-service-access-token
  "(?:shippo_(?:live|test)_[a-fA-F0-9]{40})", // shippo-api-token
  "shpat_[a-fA-F0-9]{32}", // shopify-access-token
  "shpca_[a-fA-F0-9]{32}", // shopify-custom-access-token
  "shppa_[a-fA-F0-9]{32}", // shopify-private-app-access-token
  "shpss_[a-fA-F0-9]{32}", // shopify-shared-secret
  "xapp-\\d-[A-Z0-9]+-\\d+-[a-zA-Z0-9]+", // slack-app-token
  "xoxb-[0-9]{10,13}-[0-9]{10,13}[a-zA-Z0-9-]*", // slack-bot-token
  "xoxe.xox[bp]-\\d-[A-Z0-9]{163,166}", // slack-config-access-token
  "xoxe-\\d-[A-Z0-9]{146}", // slack-config-refresh-token
  "xoxb-[0-9]{8,14}-[a-zA-Z0-9]{18,26}", // slack-legacy-bot-token
  "(?:hvb\\.[\\w-]{138,300})", // vault-batch-token
];
