import { Upload } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useMay, type Need } from "../state/rights";
import { report } from "./Toasts";

/** Asks for a file, and reports a failure in using it. */
export function chooseFile(take: (file: File) => Promise<unknown>, accept = "") {
  const input = Object.assign(document.createElement("input"), { type: "file", accept });
  input.onchange = () => input.files?.[0] && take(input.files[0]).catch(report);
  input.click();
}

export function download(name: string, content: string) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Takes a file that is dropped anywhere in the window. */
export function DropZone({ text, needs, onFile }: { text: string; needs: Need; onFile: (file: File) => Promise<unknown> }) {
  const [over, setOver] = useState(false);
  const take = useEffectEvent((file: File) => void onFile(file).catch(report));
  const isAllowed = useMay()(needs);
  useEffect(() => {
    if (!isAllowed) return;
    const listening = new AbortController();
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") [...event.dataTransfer.files].forEach(take);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) window.addEventListener(type, handle, listening);
    return () => listening.abort();
  }, [isAllowed]);
  return (
    over && (
      <div className="drop-zone">
        <Upload aria-hidden />
        {text}
      </div>
    )
  );
}
