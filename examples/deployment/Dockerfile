# Build it from the root of a clone: docker build -f examples/deployment/Dockerfile .
FROM node:24-slim AS package
WORKDIR /source
COPY . .
RUN npm ci --include=dev --ignore-scripts && npm run build && mkdir /package && npm pack --ignore-scripts --pack-destination /package

FROM node:24-slim
WORKDIR /app
COPY --from=package /package /package
RUN npm install --no-audit --no-fund /package/*.tgz @aws-sdk/client-s3
USER node
# Not through npx, so that SIGTERM reaches the receiver and it answers the requests in progress.
ENTRYPOINT ["/app/node_modules/.bin/rewind-otel"]
