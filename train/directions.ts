// Which way a feature can count, where that is known beforehand. With few pages, this keeps the trees from fitting noise.

const HELP = `weightShare weightBesideLargest weightToHeaviest sizeToHeaviest unlinkedWeightShare distinctTexts distinctLinks
  queryWords prominence leastProminent sameAncestors firstComplete lastComplete`;
const HURT = `twinsLeftOut cousinsLeftOut listsWithin firstLacks lastLacks headerRows interlopers holdsPager textBetween likestSibling likeSiblings
  siblingsOfKind likestNearOutsider inOtherRegions underAsideHeading acrossAsideHeading menuRegion sideRegion
  extraRegion withField`;

/** For the page being about one thing. */
const FOR_ONE = `declaresKind declaresProduct declaresArticle saysArticle hasAuthorMeta headingInArticle gapFromHeading isDated
  isDatedEntry hasRecipeSections opensWithPrice ownPrice hasProductCode prose proseShare unlistedProse proseToList proseBeforeList
  longestBody bodyToList code listInComments wordsInSlug markedAsOne addressOfOne numberInSlug openingProse headingsWithIds
  linksInParagraphs proseToImages paragraphs sections proseRegion underAsideHeading extraRegion sliderRegion gapToPager headingsFromTitle
  weightBefore unlistedWeight isNamed hasHeading`;
const AGAINST_ONE = `listScore isPaged declaredLists declaredThreads teaserHeadings markedAsList addressOfList hasCount checkboxes
  sortControls firstCartGap weightShare imageShare priceShare dateShare withLink withImage withLinkedHeading withDate
  queryWords resultsRegion anchorCount`;

const directionsOf = (up: string, down: string): Record<string, number> =>
  Object.fromEntries([...up.split(/\s+/).map((name) => [name, 1]), ...down.split(/\s+/).map((name) => [name, -1])]);

export const [DIRECTIONS, PAGE_DIRECTIONS] = [directionsOf(HELP, HURT), directionsOf(FOR_ONE, AGAINST_ONE)];
