import type { Frame, Page } from 'playwright';
import type { Box } from '../model/observation.ts';

export interface Picture {
  jpeg: Buffer;
  /** The part of the page that it shows. */
  box: Box;
}

/** Where the elements of the last snapshot stand on the page, by handle. */
export async function boxesIn(frames: Frame[]): Promise<Map<string, Box>> {
  const boxes = new Map<string, Box>();
  const scrolled = await frames[0]?.evaluate(() => ({ x: scrollX, y: scrollY }));
  for (const [number, frame] of frames.entries()) {
    const [corner, rectangles] = await Promise.all([
      number === 0 ? undefined : frame.frameElement().then((element) => element.boundingBox()),
      frame.evaluate(() =>
        __dowser.elements.map((element) => {
          const { x, y, width, height } = element.getBoundingClientRect();
          return { x, y, width, height };
        }),
      ),
      // Frames come and go.
    ]).catch((): [undefined, Box[]] => [undefined, []]);
    const left = (corner?.x ?? 0) + (scrolled?.x ?? 0);
    const top = (corner?.y ?? 0) + (scrolled?.y ?? 0);
    for (const [index, box] of rectangles.entries())
      boxes.set(`${number}:${index}`, { ...box, x: box.x + left, y: box.y + top });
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
  return { box, jpeg: await page.screenshot({ ...look, ...extent, mask, timeout: 10_000 }) };
}
