package hdfs

import (
	"time"

	"github.com/millrace/millrace/plugins/formats/codec"
	"github.com/millrace/millrace/plugins/formats/serializer"
	"github.com/millrace/millrace/sdk/settings"
)

type config struct {
	Path             string `key:"hdfs.path" required:"true" help:"Folder for the files, with escapes: hdfs://HOST:PORT/..., s3a://BUCKET/..., file:///..., or a path on fs.defaultFS, which is the local disk without a Hadoop configuration."`
	FilePrefix       string `key:"hdfs.filePrefix" default:"FlumeData" help:"Start of each file's name, with escapes."`
	FileSuffix       string `key:"hdfs.fileSuffix" help:"End of each file's name, with its dot. It takes the place of the codec's extension."`
	InUsePrefix      string `key:"hdfs.inUsePrefix" help:"Put before a file's name while it is open. Hive and Spark skip names that start with _ or a dot. In S3 an open file never shows."`
	InUseSuffix      string `key:"hdfs.inUseSuffix" default:".tmp" help:"Put after a file's name while it is open."`
	EmptyInUseSuffix bool   `key:"hdfs.emptyInUseSuffix" default:"false" help:"Give open files no suffix."`

	RollInterval time.Duration `key:"hdfs.rollInterval" default:"30" unit:"s" min:"-1" help:"Age at which a file is closed; 0 for never."`
	RollSize     int64         `key:"hdfs.rollSize" default:"1024" unit:"bytes" help:"Total size of bodies, before compression, at which a file is closed; 0 for never."`
	RollCount    int64         `key:"hdfs.rollCount" default:"10" help:"Number of events at which a file is closed; 0 for never."`
	IdleTimeout  time.Duration `key:"hdfs.idleTimeout" default:"0" unit:"s" min:"-1" help:"Time without events after which a file is closed; 0 for never."`
	MaxOpenFiles int           `key:"hdfs.maxOpenFiles" default:"5000" min:"0" help:"Number of open files beyond which the one used longest ago is closed."`

	FileType    string       `key:"hdfs.fileType" default:"SequenceFile" choices:"SequenceFile,DataStream,CompressedStream" help:"DataStream is what the serializer writes, CompressedStream the same through hdfs.codeC, and SequenceFile Hadoop's binary pairs of timestamp and body."`
	WriteFormat writeFormat  `key:"hdfs.writeFormat" default:"Writable" help:"Class of a SequenceFile's values: BytesWritable or Text."`
	Codec       codec.Hadoop `key:"hdfs.codeC" default:"none" help:"Compression of a CompressedStream or SequenceFile."`
	Serializer  serializer.Settings

	TimeZone     string `key:"hdfs.timeZone" help:"Zone of the time escapes, such as Europe/Berlin or GMT+08:00; otherwise the machine's."`
	UseLocalTime bool   `key:"hdfs.useLocalTimeStamp" default:"false" help:"Take the time escapes from the clock, not from the timestamp header."`
	Round        bool   `key:"hdfs.round" default:"false" help:"Round the time down for every escape but %t."`
	RoundValue   int    `key:"hdfs.roundValue" default:"1" help:"Multiple of hdfs.roundUnit to round down to."`
	RoundUnit    string `key:"hdfs.roundUnit" default:"second" choices:"second,minute,hour" help:"Unit of hdfs.roundValue."`

	CallTimeout   time.Duration `key:"hdfs.callTimeout" default:"30000" unit:"ms" min:"-1" help:"Time allowed for one operation, such as creating, syncing or renaming a file; 0 for no limit."`
	Parallel      int           `key:"hdfs.threadsPoolSize" default:"10" min:"1" help:"Number of files that are written at once."`
	CloseTries    int           `key:"hdfs.closeTries" default:"0" help:"Attempts to close and rename a file before it is left under its in-use name until the next start; 0 for no limit."`
	RetryInterval time.Duration `key:"hdfs.retryInterval" default:"180" unit:"s" min:"-1" help:"Longest pause between those attempts. The pause starts at a second and doubles."`

	KerberosPrincipal string `key:"hdfs.kerberosPrincipal" help:"Principal to write as, such as flume/_HOST@EXAMPLE.COM, where _HOST is this machine's full name."`
	KerberosKeytab    string `key:"hdfs.kerberosKeytab" help:"File with the keys of hdfs.kerberosPrincipal."`
	ProxyUser         string `key:"hdfs.proxyUser" help:"Proxy users are not supported; setting this is an error."`

	BatchSize         settings.Hint     `key:"hdfs.batchSize" help:"Events written between syncs."`
	RollTimerPoolSize settings.NoEffect `key:"hdfs.rollTimerPoolSize" help:"Files are rolled without timer threads."`
	MinBlockReplicas  settings.NoEffect `key:"hdfs.minBlockReplicas" help:"A file is rolled when its pipeline fails, never for having few replicas."`
	UseRawLocal       settings.NoEffect `key:"hdfs.useRawLocalFileSystem" help:"Local files never get .crc files beside them."`
	TxnEventMax       settings.NoEffect `key:"hdfs.txnEventMax" help:"Flume no longer reads it either."`
}

// writeFormat is a setting that stands for one of Flume's SequenceFile serializers.
type writeFormat string

const (
	asWritable writeFormat = "Writable"
	asText     writeFormat = "Text"
)

func (writeFormat) Choices() []settings.Choice {
	const flume = "org.apache.flume.sink.hdfs."
	return []settings.Choice{
		{Name: string(asWritable), Aliases: []string{flume + "HDFSWritableSerializer$Builder"}},
		{Name: string(asText), Aliases: []string{flume + "HDFSTextSerializer$Builder"}},
	}
}
