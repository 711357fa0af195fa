import type { Frame, Page } from 'playwright';
import type { Box } from '../model/observation.ts';

export interface Picture {
  jpeg: Buffer;
  /** The part of the page that it shows. */
  box: Box;
  /** The height of the whole page. */
  whole: number;
}

/** Runs in the page. An element is seen if the window has a point of it with nothing opaque on top. */
function rectanglesOf(areSeen: boolean): (Box | null)[] {
  const isOpaque = (element: Element): boolean =>
    !/^rgba\(.*, 0\)$|^transparent$/.test(getComputedStyle(element).backgroundColor);
  const isSeen = (element: Element): boolean => {
    const rectangle = [...element.getClientRects()].find(
      (one) => one.width > 1 && one.height > 1 && one.bottom > 0 && one.top < innerHeight && one.left < innerWidth,
    );
    if (!rectangle) return false;
    const x = (Math.max(rectangle.left, 0) + Math.min(rectangle.right, innerWidth)) / 2;
    const y = (Math.max(rectangle.top, 0) + Math.min(rectangle.bottom, innerHeight)) / 2;
    const stack = (element.getRootNode() as Document).elementsFromPoint(x, y);
    const at = stack.findIndex((one) => element.contains(one));
    return at >= 0 && !stack.slice(0, at).some((one) => !one.contains(element) && isOpaque(one));
  };
  return __dowser.elements.map((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return areSeen && !isSeen(element) ? null : { x, y, width, height };
  });
}

/** Where the elements of the last snapshot stand on the page, by handle. */
export async function boxesIn(frames: Frame[], areSeen: boolean): Promise<Map<string, Box>> {
  const boxes = new Map<string, Box>();
  const scrolled = await frames[0]?.evaluate(() => ({ x: scrollX, y: scrollY }));
  for (const [number, frame] of frames.entries()) {
    const [corner, rectangles] = await Promise.all([
      number === 0 ? undefined : frame.frameElement().then((element) => element.boundingBox()),
      frame.evaluate(rectanglesOf, areSeen),
      // Frames come and go.
    ]).catch((): [undefined, Box[]] => [undefined, []]);
    const left = (corner?.x ?? 0) + (scrolled?.x ?? 0);
    const top = (corner?.y ?? 0) + (scrolled?.y ?? 0);
    for (const [index, box] of rectangles.entries())
      if (box) boxes.set(`${number}:${index}`, { ...box, x: box.x + left, y: box.y + top });
  }
  return boxes;
}

/** What the window shows, or the page's top down to `height` if that is more. */
export async function takePicture(page: Page, covered: string[], height: number): Promise<Picture> {
  const { whole, ...view } = await page.evaluate(() => ({
    x: scrollX,
    y: scrollY,
    width: innerWidth,
    height: innerHeight,
    whole: document.documentElement.scrollHeight,
  }));
  const isTall = height > view.height && whole > view.height;
  const box = isTall ? { x: 0, y: 0, width: view.width, height: Math.min(height, whole) } : view;
  const mask = page
    .frames()
    .flatMap((frame) =>
      covered.flatMap((text) => [frame.getByText(text), frame.locator(`input[value*=${JSON.stringify(text)}]`)]),
    );
  const extent = isTall ? { fullPage: true, clip: box } : {};
  const look = { type: 'jpeg', quality: 80, scale: 'css', caret: 'initial', maskColor: '#888' } as const;
  return { box, whole, jpeg: await page.screenshot({ ...look, ...extent, mask, timeout: 10_000 }) };
}
