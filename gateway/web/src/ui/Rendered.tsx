import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";

/** An image would be fetched without anyone asking, so it becomes a link. Raw HTML is shown as text. */
const components: Components = {
  a: ({ href, children }) =>
    /^https?:/.test(href ?? "") ? (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <>{children}</>
    ),
  img: ({ src, alt }) =>
    /^https?:/.test(src ?? "") ? (
      <a href={src} target="_blank" rel="noreferrer">
        {alt || src}
      </a>
    ) : (
      <>{alt}</>
    ),
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
  pre: ({ children }) => (
    <pre className="output" tabIndex={0}>
      {children}
    </pre>
  ),
  h1: "h3",
  h2: "h4",
  h3: "h5",
};

export default function Rendered({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[gfm]} components={components}>
      {text}
    </ReactMarkdown>
  );
}
