// Runs in Node, so that an export can be read where scripts do not run, as in a mail's preview.

import { render } from 'preact-render-to-string';
import { ExportView } from './export-view.tsx';

export const markupOf = (data: string): string => render(<ExportView data={data} />);
