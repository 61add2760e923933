FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json LICENSE ./
COPY src src
COPY db db
COPY producers producers
COPY consumers consumers
RUN npm run build && npm prune --omit=dev --ignore-scripts && chmod -R a+rX dist package.json LICENSE

FROM node:24-bookworm-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/package.json /app/LICENSE ./
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/doorbuster
# The image's "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
# No shell or npm stands between, so SIGTERM reaches the service, which drains.
ENTRYPOINT ["doorbuster"]
CMD ["serve"]
