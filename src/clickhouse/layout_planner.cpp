#include "clickhouse/layout_planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "clickhouse/target_type.h"
#include "core/text_list.h"
#include "core/unicode.h"

namespace waybill::clickhouse {
namespace {

/// Whether the parts of a table like this one are as they were inserted, and each insert makes one.
bool canLinkPartsTo(const TableState& table) {
  const auto mentions = [&](std::string_view text) {
    return table.definition.find(text) != std::string::npos;
  };
  // A stage can repeat neither a disk's definition, whose secrets are hidden, nor these limits on granules.
  return table.engine == "MergeTree" && table.partitionKey.empty() && !mentions(" TTL ") &&
         !mentions("disk(") && !mentions("index_granularity_bytes") &&
         table.engineClause.find(" SETTINGS ") != std::string::npos;
}

std::string asOneExpression(const std::string& list) {
  return splitList(list).size() > 1 ? fmt::format("({})", list) : list;
}

class Planner {
 public:
  Planner(Link& link, Layout& layout, Problems& problems)
      : link_(link), layout_(layout), problems_(problems) {}

  void design(std::span<const ColumnRequest> requests, const TableDesign& design) {
    std::vector<CatalogColumn> columns;
    std::string definitions;
    for (const ColumnRequest& request : requests) {
      const std::optional<std::string> type = wantedType(request);
      accept(request.name, type);
      if (!type) continue;
      columns.push_back({request.name, *type});
      appendItem(definitions, fmt::format("  {} {}", quoteName(request.name), *type), ",\n");
    }
    if (layout_.staged.size() < requests.size()) return;

    bool keyTakesNull = false;
    std::string sortingKey;
    for (const std::string& item : design.orderBy.empty() ? design.key : design.orderBy)
      appendItem(sortingKey, keyExpression(item, "order_by", keyTakesNull));
    const std::string partitionClause =
        design.partitionBy.empty()
            ? ""
            : "\nPARTITION BY " +
                  asOneExpression(keyExpression(design.partitionBy, "partition_by", keyTakesNull));
    const std::string engine = design.engine.empty() ? "MergeTree" : design.engine;
    if (sortingKey.empty()) sortingKey = "tuple()";
    layout_.definition = fmt::format("(\n{}\n)\nENGINE = {}{}\nORDER BY {}\nSETTINGS {}{}", definitions,
                                     engine, partitionClause, asOneExpression(sortingKey), kDurableSettings,
                                     keyTakesNull ? ", allow_nullable_key = 1" : "");
    layout_.linksStages =
        (engine == "MergeTree" || engine == "MergeTree()") && design.partitionBy.empty() && !stagesJson();
    layout_.plan.createStatement = layout_.createStatement(layout_.table);
    layout_.plan.shape = shapeOf(columns);
  }

  void match(std::span<const ColumnRequest> requests, const std::vector<CatalogColumn>& columns) {
    std::set<const CatalogColumn*> supplied;
    bool storesAll = true;
    for (const ColumnRequest& request : requests) {
      const CatalogColumn* column = findNamed(columns, request.name, &CatalogColumn::name);
      if (column == nullptr) {
        refuseMissing(request);
        accept(request.name, std::nullopt);
        continue;
      }
      supplied.insert(column);
      storesAll = storesAll && column->defaultKind != "EPHEMERAL";
      accept(column->name, loadableType(*column, request));
    }
    for (const CatalogColumn& column : columns) {
      if (!supplied.contains(&column)) planUnsupplied(column);
    }
    layout_.linksStages =
        canLinkPartsTo(layout_.found.value()) && storesAll && !stagesJson() && layout_.lineage.empty();
    layout_.plan.shape = shapeOf(columns);
  }

 private:
  void refuse(std::string_view what) {
    problems_.add(fmt::format("target {} {}", layout_.table.describe(), what));
  }

  bool stagesJson() const {
    return std::ranges::any_of(layout_.staged,
                               [](const Layout::Staged& column) { return column.type.nested; });
  }

  void accept(const std::string& name, const std::optional<std::string>& typeName) {
    const std::optional<DataType> type =
        typeName ? parseTargetType(*typeName, link_.profile()) : std::nullopt;
    if (type) {
      layout_.staged.push_back({name, *typeName, *type});
      layout_.plan.columns.emplace_back(TargetColumn{name, *typeName, type->type});
      return;
    }
    layout_.plan.columns.emplace_back();
    if (!typeName) return;
    const bool isNested = parseDataType(*typeName).has_value();
    refuse(fmt::format("column {} {} {}, which waybill cannot fill exactly; exclude it{}", name,
                       layout_.found ? "is" : "would be", *typeName,
                       isNested ? ", or load it into a String with `as: json` (--as-json)" : ""));
  }

  /// What the server says to a query of the user's own making: a row, or else a problem.
  std::optional<TextRow> ask(const Query& query, std::string_view subject) {
    try {
      return link_.query(query).at(0);
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      const std::string_view message = error.what();
      problems_.add(
          fmt::format("{}: {}", subject,
                      message.substr(0, std::min(message.find(": In scope "), message.find(" in scope ")))));
      return std::nullopt;
    }
  }

  /// As the catalog would spell it.
  std::optional<std::string> wantedType(const ColumnRequest& request) {
    if (request.declaredType.empty())
      return request.nativeType.empty() ? defaultTypeName(request.sourceType, link_.profile())
                                        : request.nativeType;
    const std::optional<TextRow> row =
        ask({"SELECT toTypeName(defaultValueOfTypeName({type:String})) AS name",
             {{"type", request.declaredType}}},
            fmt::format("column {}: `type` {} is not a type of ClickHouse", request.name,
                        quoteForMessage(request.declaredType)));
    return row ? std::optional(onOneLine(row->text("name"))) : std::nullopt;
  }

  std::string keyExpression(const std::string& item, std::string_view option, bool& takesNull) {
    if (const Layout::Staged* column = findNamed(layout_.staged, item, &Layout::Staged::name)) {
      takesNull = takesNull || column->declaredType.find("Nullable(") != std::string::npos;
      return quoteName(column->name);
    }
    std::string columns;
    for (const Layout::Staged& column : layout_.staged) {
      appendItem(columns, fmt::format("materialize(defaultValueOfTypeName({})) AS {}",
                                      quoteText(column.declaredType), quoteName(column.name)));
    }
    const std::optional<TextRow> row =
        ask({fmt::format("DESCRIBE TABLE (SELECT tuple({}) FROM (SELECT {}))", item, columns)},
            fmt::format("`{}` has {}, which is neither a loaded column nor an expression of them", option,
                        quoteForMessage(item)));
    takesNull = takesNull || (row && row->text("type").find("Nullable(") != std::string::npos);
    return item;
  }

  void refuseMissing(const ColumnRequest& request) {
    const std::optional<std::string> type = wantedType(request);
    if (!type) return;
    refuse(
        fmt::format("has no column {}; exclude or rename it in the manifest or the dbt model, or add it:\n   "
                    "   ALTER TABLE "
                    "{} ADD COLUMN {} {};",
                    request.name, quoteTable(layout_.table), quoteName(request.name), *type));
  }

  std::optional<std::string> loadableType(const CatalogColumn& column, const ColumnRequest& request) {
    if (column.isComputed()) {
      refuse(fmt::format(
          "column {} is {}, so the server fills it; exclude it{}", column.name, column.defaultKind,
          layout_.windowed ? ", and if the window is on it, put the window on a column that is loaded" : ""));
      return std::nullopt;
    }
    if (request.declaredType.empty() || request.declaredType == column.declaredType)
      return column.declaredType;
    std::optional<std::string> wanted = wantedType(request);
    if (!wanted || *wanted == column.declaredType) return wanted;
    refuse(fmt::format("column {} is {}, but `type` says {}; alter the column, or remove `type`", column.name,
                       column.declaredType, *wanted));
    return std::nullopt;
  }

  void planUnsupplied(const CatalogColumn& column) {
    if (column.isComputed() || column.defaultKind == "EPHEMERAL") return;
    const std::optional<DataType> type = parseDataType(column.declaredType);
    if (isLineageName(column.name)) {
      const LineageColumn lineage{column.name, type ? std::optional(type->type) : std::nullopt,
                                  !column.defaultKind.empty()};
      if (const auto value = planLineage(layout_.table, lineage, layout_.plan, problems_))
        layout_.lineage.emplace_back(column.name, *value);
      return;
    }
    if (!column.defaultKind.empty() || (type && type->type.nullable)) {
      layout_.plan.notes.push_back(
          fmt::format("Column {} is not in the source, and takes its default.", column.name));
      return;
    }
    refuse(fmt::format(
        "column {} is not Nullable and has no DEFAULT, and the source does not supply it; supply it, or say "
        "what it gets:\n"
        "      ALTER TABLE {} MODIFY COLUMN {} DEFAULT defaultValueOfTypeName({});",
        column.name, quoteTable(layout_.table), quoteName(column.name), quoteText(column.declaredType)));
  }

  Link& link_;
  Layout& layout_;
  Problems& problems_;
};

}  // namespace

void designTable(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                 const TableDesign& design, Problems& problems) {
  Planner(link, layout, problems).design(requests, design);
}

void matchTable(Link& link, Layout& layout, std::span<const ColumnRequest> requests,
                const std::vector<CatalogColumn>& columns, Problems& problems) {
  Planner(link, layout, problems).match(requests, columns);
}

}  // namespace waybill::clickhouse
