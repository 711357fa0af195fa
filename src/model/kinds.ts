// The kinds of thing that have standard fields.

export const STANDARD_FIELDS = {
  product: [
    'name',
    'price',
    'currency',
    'old_price',
    'sku',
    'gtin',
    'brand',
    'availability',
    'description',
    'images',
    'url',
  ],
  article: ['title', 'author', 'date', 'text', 'language', 'image', 'url'],
  job: ['title', 'company', 'location', 'date', 'salary', 'description', 'url'],
  event: ['title', 'start', 'end', 'location', 'description', 'url', 'status'],
  recipe: ['name', 'ingredients', 'steps', 'yield', 'url'],
} as const;

export type Kind = keyof typeof STANDARD_FIELDS;
export const KINDS = Object.keys(STANDARD_FIELDS) as [Kind, ...Kind[]];
