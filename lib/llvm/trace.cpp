#include "llvm/trace.h"

#include <llvm/XRay/Trace.h>

#include <cstring>

struct xg_llvm_trace {
  llvm::xray::Trace trace;
};

static xg_llvm_record_kind kind_of(llvm::xray::RecordTypes type) {
  switch (type) {
  case llvm::xray::RecordTypes::ENTER:
    return XG_LLVM_ENTER;
  case llvm::xray::RecordTypes::EXIT:
    return XG_LLVM_EXIT;
  case llvm::xray::RecordTypes::TAIL_EXIT:
    return XG_LLVM_TAIL_EXIT;
  case llvm::xray::RecordTypes::ENTER_ARG:
    return XG_LLVM_ENTER_WITH_ARGUMENT;
  case llvm::xray::RecordTypes::CUSTOM_EVENT:
    return XG_LLVM_CUSTOM_EVENT;
  case llvm::xray::RecordTypes::TYPED_EVENT:
    break;
  }
  return XG_LLVM_TYPED_EVENT;
}

xg_llvm_trace *xg_llvm_trace_load(const char *bytes, size_t size, char **message) {
  // A binary log begins with a small 16-bit version.
  bool little_endian = size == 0 || bytes[0] != 0;
  llvm::DataExtractor extractor(llvm::StringRef(bytes, size), little_endian, sizeof(uint64_t));
  llvm::Expected<llvm::xray::Trace> trace = llvm::xray::loadTrace(extractor, /*Sort=*/false);
  if (trace)
    return new xg_llvm_trace{std::move(*trace)};
  *message = strdup(llvm::toString(trace.takeError()).c_str());
  return nullptr;
}

void xg_llvm_trace_free(xg_llvm_trace *trace) {
  delete trace;
}

xg_llvm_header xg_llvm_trace_header(const xg_llvm_trace *trace) {
  const llvm::xray::XRayFileHeader &header = trace->trace.getFileHeader();
  return {header.Version,    header.Type,           header.ConstantTSC,
          header.NonstopTSC, header.CycleFrequency, trace->trace.size()};
}

xg_llvm_record xg_llvm_trace_record(const xg_llvm_trace *trace, size_t index) {
  const llvm::xray::XRayRecord &record = trace->trace.begin()[static_cast<ptrdiff_t>(index)];
  return {kind_of(record.Type),
          record.CPU,
          record.RecordType,
          static_cast<uint32_t>(record.FuncId),
          record.PId,
          record.TId,
          record.TSC,
          record.CallArgs.data(),
          record.CallArgs.size(),
          record.Data.data(),
          record.Data.size()};
}
