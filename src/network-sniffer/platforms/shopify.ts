// What is known of Shopify's storefronts.

/** The parameter for the page size. A list of products does not report it, as most APIs do. */
export function shopifySizeName(url: string): string | undefined {
  return /\/products\.json\b/.test(url) ? 'limit' : undefined;
}
