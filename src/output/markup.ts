/** HTML that is safe to put on a page as it is. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | null | undefined | Content[];

function write(part: Content): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(write).join('');
  return part || part === 0 ? String(part).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`) : '';
}

/** A template in which every value is text, unless it is markup from another such template. */
export function html(literals: TemplateStringsArray, ...parts: Content[]): Markup {
  return new Markup(literals.map((literal, index) => literal + write(parts[index])).join(''));
}
