/** What a request may hold. Lengths of text count Unicode code points. */
export const LIMITS = {
  bodyBytes: 32 * 1024,
  nesting: 16,
  metadataBytes: 4096,
  skuLength: 64,
  campaignLength: 64,
  buyerIdLength: 255,
  keyLength: 255,
  nameLength: 200,
  descriptionLength: 2000,
  urlLength: 2000,
  orderQuantity: 1_000_000,
  stock: 1_000_000_000,
  payWithinSeconds: 30 * 24 * 3600,
  passesPerUnit: 1000,
  passSeconds: 24 * 3600,
  pageSize: 1000,
} as const;
